-- Which seafood restaurants in L.A. cost under $20 and accept Visa?
SELECT review.name, listed.name AS listed_as, review.cost_text AS cost, address.street
FROM review
JOIN review_addresses AS address ON address._parent_id = review._id
JOIN same_place ON same_place.left_key = review._id
JOIN listing_restaurants AS listed ON listed._id = same_place.right_key
JOIN listing_restaurants_cards AS card ON card._parent_id = listed._id
WHERE review.cuisine = 'seafood'
  AND address.city = 'Los Angeles'
  AND review.cost < 20
  AND card.value = 'Visa'
ORDER BY review.cost
