from loopwalk.execute.budget import BudgetTracker, Limits


def test_calls_from_the_reserve_take_none_from_the_search():
    tracker = BudgetTracker(Limits(calls=1000))
    tracker.counter.spend(500)
    tracker.early.spend(150)
    tracker.reserve(200)
    assert tracker.spent == 0.5
    tracker.counter.spend(299)
    assert not tracker.exhausted
    tracker.counter.spend(1)
    assert tracker.exhausted
