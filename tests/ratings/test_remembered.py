import hrm_engine


def test_editing_a_table_or_changing_a_setting_does_not_reach_what_is_remembered():
    ratings = hrm_engine.read_ratings("sample_data/real_work.csv")
    table = hrm_engine.reliability(ratings)
    before = table.copy()
    table.loc[0, "one_read"], table["mine"] = -1.0, 1
    assert hrm_engine.reliability(ratings).equals(before)
    first = hrm_engine.reliability(ratings.under(ratings.settings.replace(total_items=[before["item"][0]])))
    assert first["one_read"].iloc[-1] == before["one_read"][0] != before["one_read"].iloc[-1]
