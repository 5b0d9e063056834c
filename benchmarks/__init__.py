"""Times every feature through every interface. A module that `__main__.SUITES` names is a suite."""
