"""What each part of `claims.html` says. `templates/page` lays it out."""
