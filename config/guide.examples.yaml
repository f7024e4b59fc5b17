# The guide's search results. Each value is pasted as the page shows it; a link is its address.

- page: pages/guide-seafood-1.html
  data:
    result_count: 19
    next_page: /search?cuisine=seafood&page=2
    results:                      # a list becomes a table: guide_results
      - {name: Anchor & Oar, food: 16, link: /restaurant/101}
      - {name: Barnacle Bea's, food: 28, link: /restaurant/102}
      - {name: Blue Heron Grill, food: 18, link: /restaurant/103}
      - ...                       # these were the first rows; more follow

# A last page, to show that its link to the previous page is not the next one.
- page: pages/guide-thai-2.html
  data:
    result_count: 11
    next_page: null               # not on this page; a key that is left out is just not labelled
