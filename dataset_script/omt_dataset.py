"""The dataset builder's entry. Its code is omt/data/builder.py, which also runs on its own."""

from omt.data.builder import OmtBuilder, build, main

__all__ = ["OmtBuilder", "build"]

if __name__ == "__main__":
    main()
