-- A send port that has a batch keeps its deliveries in a state of their own, and its attempts list them by bundle.
CREATE INDEX tasks_gathered ON tasks (port, work, segment) WHERE state = 'gathered';
