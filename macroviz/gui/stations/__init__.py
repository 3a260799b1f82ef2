"""The Stations view: finding stations, following several, and what they played."""
