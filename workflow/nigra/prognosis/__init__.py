"""Personal prognosis: risks of events and forecasts of scores, updated at each landmark."""
