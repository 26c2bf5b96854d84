"""What drives or shrinks a model."""
