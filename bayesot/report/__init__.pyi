from .live import LiveTableau as LiveTableau
from .live import live_tableau as live_tableau
from .page import Report as Report
from .page import write_report as write_report
