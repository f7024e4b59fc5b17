# The demo's sources: two restaurant sites that `skipto demo --serve` runs on this machine.
# Copy this file to start a project of your own. Paths are relative to it.

sources:
  # A search form with paged results. Tables: guide (a row a page) and guide_results.
  guide:
    examples: guide.examples.yaml   # learned on first use, and again when it changes
    pages: http://127.0.0.1:8701/search?cuisine={cuisine}
    inputs:                         # `WHERE cuisine = 'thai'` sends that one search only
      cuisine: [american, italian, japanese, mexican, seafood, thai]
    next: next_page                 # the field that holds the link to the next page
    total: result_count             # a query fails if it got more or fewer rows than this

  # The guide's page for each restaurant. Tables: review and review_addresses.
  review:
    examples: review.examples.yaml
    pages: {follow: guide_results.link}   # only the links that a query needs are fetched

  # A weekly paper's listing. Tables: listing, listing_restaurants and listing_restaurants_cards.
  listing:
    examples: listing.examples.yaml
    pages: http://127.0.0.1:8702/dining
    next: next_page

locale: en_US       # how numbers and dates are spelled, and which dollar `$` is

http:
  cache: forever    # so that queries still work when the sites are not running; the default is 1h

views:
  # One row for each address of each restaurant in the guide.
  branches: |
    SELECT review._id AS restaurant, name, street, area_code || '-' || phone AS phone
    FROM review JOIN review_addresses ON review_addresses._parent_id = review._id
  scores: SELECT name, cuisine, food, link FROM guide_results

links:
  # The sites spell some names differently, and two restaurants share a name, so a join on the name
  # would be wrong. This table (left_key, right_key, score) pairs the rows that are most alike.
  same_place:
    left: {table: branches, key: restaurant, compare: [name, street, phone]}
    right: {table: listing_restaurants, key: _id, compare: [name, address, phone]}

history:
  # `skipto sync` stores what was added, changed and removed. Tables: scores_changes and scores_history.
  scores: {key: [link]}
