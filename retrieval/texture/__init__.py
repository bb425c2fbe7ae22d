"""The mathematics of texture: arrays in, arrays out."""
