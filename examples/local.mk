# Example programs and the demonstration.
