// Each module draws its own part of the page and listens for what concerns it.

import "./core/frame.js";
import "./live/display.js";
import "./live/file-bar.js";
import "./nuclei/measurements.js";
import "./nuclei/scene.js";
import "./nuclei/side-view.js";
import "./pages/collection.js";
import "./pages/corrections.js";
import "./pages/model.js";
import "./picks/gallery.js";
import "./picks/scene.js";
import { resumeOutbox } from "./core/outbox.js";
import { connect } from "./core/session.js";
import { restoreView } from "./core/views.js";

restoreView();
resumeOutbox();
connect();
