"""A request for quotes, in which one buyer awards a contract to one of many suppliers."""
