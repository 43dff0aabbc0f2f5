"""Opening, saving, adapting and running the model of modeling_omt.py."""
