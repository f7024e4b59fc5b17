-- What do the best Thai restaurants cost?
SELECT result.name, result.food, review.cost_text AS cost
FROM guide_results AS result
JOIN review ON review._url = result.link AND review.cuisine = result.cuisine
WHERE result.cuisine = 'thai' AND result.food >= 25
ORDER BY result.food DESC, result.name
