"""The model class. Its code is in omt/model/modeling_omt.py."""

from omt.model.modeling_omt import OmtForMotiveLevel

__all__ = ["OmtForMotiveLevel"]
