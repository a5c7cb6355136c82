"""The picker of Sorzano et al. (2009), doi:10.1016/j.jsb.2009.06.011. See docs/cascade.md."""

from livepick.config.cascade import MAX_PIXELS_PER_PARTICLE
from livepick.picking.cascade.learner import CascadeLearner
from livepick.picking.cascade.picker import restore

__all__ = ["MAX_PIXELS_PER_PARTICLE", "CascadeLearner", "restore"]
