"""Answers that join several features: `north`, `seek`, `impact` and reviews, with memory and history."""
