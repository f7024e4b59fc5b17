"""Turn web sites into SQL tables."""
