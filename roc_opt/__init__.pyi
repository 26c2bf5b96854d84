from .curves.roc import RocCurve as RocCurve
from .errors import InputError as InputError
from .errors import RocOptError as RocOptError
from .errors import SolverError as SolverError
