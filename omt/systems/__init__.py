"""The paper's systems. A Featurizer and a Head combine; a System is fitted and returns a Coder."""
