# The guide's page for one restaurant: one example for each of its two layouts.

- page: pages/review-101.html
  data:
    name: Anchor & Oar
    food: 16
    decor: 9
    service: 17
    cost: $17                     # becomes cost, cost_currency and cost_text
    review: Portions are huge, and the daily special is the thing to order.
    addresses:
      - {street: 399 Tamarind Avenue, city: Los Angeles, area_code: 213, phone: 555-0133}

- page: pages/review-113.html
  data:
    name: Low Tide Crab Shack
    food: 26
    decor: 17
    service: 19
    cost: $19
    review: It looks like nothing from the street, but few leave unhappy.
    addresses:
      - {street: 9299 Ivybridge Boulevard, city: Phoenix, area_code: 602, phone: 555-0190}
      - {street: 4174 Yarrow Boulevard, city: Las Vegas, area_code: 702, phone: 555-0171}
      - {street: 3275 Orchard Avenue, city: Los Angeles, area_code: 213, phone: 555-0122}
      - ...

# Pages that lack a field. There is no need to label all the rest of them.
- page: pages/review-164.html
  data:
    name: Green Papaya Club
    decor: null
    service: 23

- page: pages/review-109.html
  data:
    cost: null
    review: The menu changes weekly, but few leave unhappy.
