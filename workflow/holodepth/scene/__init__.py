"""The five evaluation scenes. They are frozen: published errors depend on every number here."""

# Each is built by `build` in the module of its name.
CATEGORIES = ("Piano", "Table", "Woods", "Cars", "Dices")
