from .draft import Draft as Draft
from .draft import init_study as init_study
from .patterns import matches as matches
from .study import open_study as open_study
