// all.js ZIP PANEL SCREENSHOTS: one process, so that the tests take turns and never meet each other's sessions.

import "./backend.js";
import "./panel.js";
import "./switches.js";
