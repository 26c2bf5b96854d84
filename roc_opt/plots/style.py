"""What every figure shares: axes, colours, and labels that stay text."""

from matplotlib import pyplot
from matplotlib.axes import Axes

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8C8C8C"
WIDTH, HEIGHT = 5.6, 5.0


def new_axes(ax: Axes | None = None) -> Axes:
    """The user's axes as they are, or new ones in the house style."""
    if ax is None:
        _, ax = pyplot.subplots(figsize=(WIDTH, HEIGHT), layout="constrained")
        style_axes(ax)
    return ax


def style_axes(ax: Axes) -> None:
    ax.set_prop_cycle(color=COLOURS)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#EBEBEB")
    ax.set_axisbelow(True)


def plain_text(text: object) -> str:
    """A label that Matplotlib shows as written.

    It would read "$x$" as a formula, and leave a label that starts with "_" out of the legend.
    """
    label = str(text).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{label}" if label.startswith("_") else label
