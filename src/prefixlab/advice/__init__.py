"""The cheapest way to cache a session, and what a month of requests on one prefix costs."""
