"""A whole diagnostic study: markers, rules, a recommendation and its report."""
