"""How well a survey finds grease, curves and broken applicators."""
