"""The configuration class. Its code is in omt/model/configuration_omt.py."""

from omt.model.configuration_omt import OmtConfig

__all__ = ["OmtConfig"]
