"""What the settings are made from: the environment, the data folder and the log's formats."""
