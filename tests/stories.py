"""Small model-written documents: one story twice, and others."""

BRIDGE = """The old stone bridge over the river was closed to traffic on Monday after engineers found deep cracks in two of its arches.
The council said that repairs would take at least eighteen months and would cost far more than it had set aside for the year.
Drivers must now make a long detour through the industrial estate, which adds about half an hour to the morning journey.
Shopkeepers on the north bank fear that they will lose most of their customers before the work is finished.
A baker whose family has traded there for three generations said that her sales had already fallen by half.
The mayor promised a free ferry for pedestrians and cyclists, and asked the national government for emergency money.
Historians point out that the bridge survived two wars and a great flood, but was never designed for heavy lorries.
Campaigners have warned for years that the weight of modern traffic was slowly shaking the structure apart.
They want the crossing to be kept for walkers when it reopens, with a new road bridge built further downstream.
Farmers oppose that plan, because the new road would cut through some of the best land in the valley.
A public meeting will be held in the town hall next month, where residents can question the engineers.
Until then, divers will inspect the foundations to see whether the current has washed away the soil beneath them.
The local school has changed its timetable so that children who live across the water can arrive on time.
Ambulance crews have been moved to a temporary station on the far side, to keep response times short.
"""
BRIDGE_AGAIN = """On Monday the old stone bridge over the river was shut to traffic. Engineers had found deep cracks in two arches.
The council says the repairs will take eighteen months or more. They will cost much more than the money it has this year.
Drivers now have to take a long detour through the industrial estate. It makes the morning journey half an hour longer.
Shop owners on the north bank are afraid that they will lose most of their customers before the work ends.
One baker, whose family has worked there for three generations, said her sales have already dropped by half.
The mayor has promised a free ferry for walkers and cyclists. He has asked the government for emergency money.
Historians say the bridge survived two wars and a big flood. But it was not built for heavy lorries.
For years, campaigners have said that heavy modern traffic was slowly shaking the bridge apart.
They want only walkers to use it when it opens again, and they want a new road bridge further down the river.
Farmers are against this plan, because the new road would go through the best land in the valley.
Next month there will be a public meeting in the town hall, and residents can ask the engineers questions.
Before that, divers will check the foundations to find out if the water has washed away the soil under them.
The local school has changed its timetable, so children from across the water are not late.
"""
BEES = """A honey bee colony behaves less like a crowd of insects than like a single animal with thousands of moving parts.
Young workers stay in the dark of the hive, where they feed the larvae and build combs from flakes of wax.
Only in the last weeks of life do they fly out to gather nectar, pollen, water and resin from the surrounding fields.
A forager that has found rich flowers returns to perform a dance whose angle gives the direction of the food.
In winter the bees form a tight cluster and shiver their flight muscles to keep the queen warm at its centre.
Beekeepers open the hives in spring to look for disease and to make sure that enough stores remain.
The greatest threat today is a parasitic mite, which spreads viruses that deform the wings of the young.
When a colony grows too large, the old queen leaves with half of the workers to search for another home.
Scouts inspect hollow trees and chimneys, and argue by dancing until the whole swarm agrees on one site.
Almond growers pay large sums to have hives trucked into their orchards for the few weeks of blossom.
Wild solitary species are often better pollinators, yet they receive a small share of the attention.
Gardeners can help them by leaving bare soil, dead stems and patches of clover untouched through the summer.
Honey itself keeps almost for ever, because it holds too little water for yeasts or bacteria to grow.
Jars of it have been found in ancient tombs, darkened with age but still recognisable by their smell.
Candle makers and polishers prized the wax long before anyone understood how the insects produce it.
"""
