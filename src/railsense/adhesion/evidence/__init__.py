"""Step 2: what one wheel has shown of the rail. Nothing here sees a camera, so only the wheel can raise a bound.

Forces are over static axle load. They, the slip and its rate are positive in the direction that the wheel pushes.
"""
