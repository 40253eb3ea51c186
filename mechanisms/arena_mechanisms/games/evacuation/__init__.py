"""An evacuation: seats leave a room by its exits."""
