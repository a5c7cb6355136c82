"""The picker of Sorzano et al. (2009), doi:10.1016/j.jsb.2009.06.011. See docs/cascade.md."""

from livepick.picking.cascade.learner import CascadeLearner
from livepick.picking.cascade.picker import restore

__all__ = ["CascadeLearner", "restore"]
