"""From images to features, calibrations and indexes."""
