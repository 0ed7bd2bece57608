"""The kinds of log that hold any vendor's bodies."""

from prefixlab.traffic.logs.cassettes import Cassette
from prefixlab.traffic.logs.exchanges import ExchangeLog
from prefixlab.traffic.logs.har import Har

LOG_FORMATS = (Har(), Cassette(), ExchangeLog())
