"""Teaching sessions: their files, their figures, and a learner's progress."""
