"""Missions: investigations whose claims count only when direct evidence backs them."""
