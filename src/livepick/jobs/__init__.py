"""Work done in worker processes: a path, settings and a model in, a result out."""
