"""Games for two players, the searches that play them, and the formats and protocols of their fields."""
