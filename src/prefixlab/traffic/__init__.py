"""Recorded traffic: reading logs, predicting and judging each request, and replaying it as a session."""
