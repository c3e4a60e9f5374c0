"""The model protocol, names, storage and training, with a folder for each kind of model."""
