# The weekly's listing: a list of restaurants, each with a list of cards inside it.

- page: pages/listing-1.html
  data:
    next_page: /dining?page=2
    restaurants:
      - name: Akatombo
        address: 2716 Alder St.
        phone: 213-555-0110
        review: null
        cards: []                 # an empty list: this one takes cash only
      - name: Al Faro Verde
        address: 2168 Palisade Blvd.
        phone: 213-555-0102
        review: Street parking only.
        cards: [MasterCard, Visa, Amex]
      - name: Anchor and Oar
        address: 399 Tamarind Ave.
        phone: 213-555-0133
        review: Closed on Mondays.
        cards: [Visa, MasterCard]
      - name: Baan Mali           # a sponsored entry, which has another layout
        address: 2648 Halyard Blvd.
        phone: 213-555-0188
        review: Good for groups.
        cards: []
      - ...

- page: pages/listing-5.html
  data:
    next_page: null
