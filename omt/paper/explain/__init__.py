"""Why a model gave a code: attention, attribution and corpus analyses."""
