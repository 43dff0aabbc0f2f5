"""The model. configuration_omt and modeling_omt stand alone: they are copied to the Hub."""

# Importing transformers imports our classes to register them (see omt/__init__.py).
# That has to happen here, before either of their modules is half imported.
import transformers  # noqa: F401
