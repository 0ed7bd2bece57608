"""From the pattern in which requests arrive to how many of them find the cache cold.

Times are milliseconds. Open time runs only during the hours of a day in which requests arrive.
"""

from itertools import pairwise
from math import ceil, exp, expm1, floor

from prefixlab.advice.workload import Workload
from prefixlab.core.times import DAY, HOUR

DAYS = 30
MONTH = DAYS * DAY


class Arrivals:
    def __init__(self, workload: Workload, requests: int) -> None:
        self._steady, self._burst = workload.arrivals == "steady", min(workload.burst, requests)
        self._window = float(workload.hours * HOUR)
        self._gap = DAYS * self._window * self._burst / requests
        """The mean open time between two bursts."""

    def hit_rate(self, ttl: int, warm_up: int = 1) -> float:
        """The share that hit, month after month, where a hit renews an entry; a ttl of 0 never ends.

        A hit needs an unbroken run of `warm_up` requests before it, which may reach into earlier bursts.
        """
        in_time = 1.0 if not ttl else self._steady_in_time(ttl) if self._steady else self._random_in_time(ttl)
        first = range(min(warm_up, self._burst))
        return 1 - sum(1 - in_time ** ceil((warm_up - place) / self._burst) for place in first) / self._burst

    def creations(self, ttl: int) -> int:
        """How many requests of a month find no cache and create one, where reading does not renew it."""
        count, arrival = 0, 0.0
        while arrival < DAYS * self._window * (1 - 1e-12):
            count += 1
            days, within = divmod(arrival, self._window)
            end = self._open_time(days * DAY + within + ttl)
            arrival = ceil(end / self._gap - 1e-9) * self._gap if self._steady else end + self._gap
            arrival = max(arrival, count * self._gap)
        return count

    def _open_time(self, clock: float) -> float:
        days, within = divmod(clock, DAY)
        return days * self._window + min(within, self._window)

    def _steady_in_time(self, ttl: int) -> float:
        """A gap spans one of two numbers of nights."""
        nights, night = self._gap / self._window, DAY - self._window
        fewer, more = self._gap + floor(nights) * night, self._gap + (floor(nights) + 1) * night
        return (1 - nights % 1) * (fewer < ttl) + nights % 1 * (more < ttl)

    def _random_in_time(self, ttl: int) -> float:
        """A request misses if the lifetime before it is empty. The open time in that is linear by pieces."""
        kinks = sorted(
            {0.0, self._window, *[min((ttl + edge) % DAY, self._window) for edge in (0, self._window)]}
        )
        missed = 0.0
        for start, end in pairwise(kinks):
            low, high = sorted((at - self._open_time(at - ttl)) / self._gap for at in (start, end))
            missed += (end - start) * exp(-low) * (-expm1(low - high) / (high - low) if high > low else 1)
        return 1 - missed / self._window
