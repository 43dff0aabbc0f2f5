"""The paper's systems. A Featurizer and a Head combine; a fitted System is an Engine."""
