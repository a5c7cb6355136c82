"""Events and logs as lines for people, or as JSON."""

import json
import logging
import time

from livepick.protocol.events import Event

log = logging.getLogger("livepick")


def describe(event: Event) -> str:
    match event.type:
        case "picks" | "nuclei":
            notes = [f"model {event.model_version}" if event.model_version else "untaught"]
            if event.total_drift_px is not None:
                notes.append(f"drift {event.total_drift_px:.1f} px")
            if event.cause != "new":
                notes.append(f"revision {event.revision}: {event.cause}")
            rejection = f"; rejected: {event.rejected}" if event.rejected else ""
            return f"{event.name}: {event.count} {event.type} ({', '.join(notes)}){rejection}"
        case "failed":
            return f"failed: {event.reason}"
        case "ignored":
            return f"{event.name}: ignored: {event.reason}"
        case "correction" | "undo":
            return f"{event.name}: {event.type} {event.correction_id} by {event.author}"
        case "model":
            parts = [f"model {event.model_version} is {'live' if event.live else 'held back'}"]
            if event.precision is not None and event.recall is not None:
                parts.append(f"precision {event.precision:.2f}, recall {event.recall:.2f}")
            return "; ".join([*parts, *filter(None, [event.reason])])
    return f"{event.reason} by {event.author}" if event.author else str(event.reason)


def log_event(event: Event, _: str) -> None:
    if event.type not in ("ignored", "notice"):  # too many; logged where they arise
        level = logging.WARNING if event.type == "failed" else logging.INFO
        log.log(level, "%s", describe(event), extra={"event": event})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(record.created)),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if event := getattr(record, "event", None):
            line["event"] = event.model_dump(exclude_none=True)
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(log_format: str = "text") -> None:
    handler = logging.StreamHandler()
    text = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")
    handler.setFormatter(JsonFormatter() if log_format == "json" else text)
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    log.setLevel(logging.INFO)
