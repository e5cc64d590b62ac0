"""For each module: a rule's constant, a value that switches it off, and a test that then fails.

These rules serve cases too particular for the suites, such as a key that has collapsed.
"""

RULES = {
    "attribution.basis": {"_CLIPPED": ("0", "a_wild_value_does_not_hide_what_a_column_follows")},
    "attribution.expectation": {
        "_MOST_STOOD_FOR": ("10**6", "rows_outside_the_reference_widen_the_interval"),
        "MUCH_OUTSIDE": ("2", "rows_outside_the_reference_widen_the_interval"),
        "_ALLOWANCE": ("0", "a_moderate_shift_leaves_no_rows_outside_the_reference"),
    },
    "attribution.leading": {
        "_AS_LARGE": ("1", "a_relation_that_flipped_is_found_though_no_column_changed")
    },
    "attribution.task": {
        "_BACKWARDS": ("0", "a_score_is_of_the_label_that_it_predicts"),
        "_MOST_GRADES": ("0", "whole_predictions_of_a_few_grades_have_an_accuracy"),
    },
    "contents.content": {
        "_FEWEST_COPIES": ("2", "unchanged_text_seldom_alarms_even_if_it_repeats")
    },
    "counting.keys": {
        "_CONSECUTIVE": ("0", "a_repeated_measure_is_never_taken_for_an_identifier"),
        "_FEWEST_REPEATS": ("10**6", "repeated_rows_raise_no_false_alarms"),
        "_FEWEST_VALUES": ("2", "an_id_with_a_handful_of_values_is_a_category"),
    },
    "counting.narrow": {
        "_FEWEST_COARSE_CELLS": ("0", "narrow_segments_are_seen_as_finely_as_alone")
    },
    "densities.bandwidth": {
        "_ATOM_SHARE": ("2", "the_sequential_scale_recovers_whatever_the_batches")
    },
    "densities.effective": {
        "_MAX_TIES_PER_COUNT": ("1e9", "an_atom_that_has_faded_is_none"),
        "_SHORT_TABLE": ("0", "a_short_frequency_table_is_known_by_its_whole_weights"),
        "_CHANCE_ZIGZAG": ("1e9", "converted_units_leave_no_comb"),
    },
    "densities.fitting": {
        "_CLEAR_EDGE": ("0", "small_samples_of_real_columns_beat_scipy_and_give_no_zero"),
        "_SPACING_TOLERANCE": ("0", "an_atom_leaves_the_rest_undistorted"),
        "_RARE_TIES": ("0", "far_values_have_some_density_unless_an_edge_is_clear"),
    },
    "densities.shaping": {
        "_MAX_TAIL_SCALE": (
            "1e300",
            "mixtures_of_wildly_different_scales_have_a_density_at_their_values",
        )
    },
    "densities.sketch": {
        "_GAP_RATIO": ("1e99", "a_long_stream_keeps_its_gaps"),
        "_HEAVY_SHARE": ("2", "a_long_frequency_table_keeps_its_atom"),
    },
    "densities.smoothing": {
        "_MAX_EMPTY_BINS": ("10**4", "one_outlier_leaves_the_bulk_alone"),
        "_MAX_RISE": ("1e9", "mixtures_of_wildly_different_scales_have_a_density_at_their_values"),
    },
    "drift.checks": {
        "_LONGEST_GAP_DAYS": ("10**9", "one_later_day_is_no_collapse_but_a_placeholder_is"),
        "_LARGEST_SHARE": ("(1, 1)", "a_repeated_key_that_shrinks_to_a_few_values"),
    },
    "drift.divergence": {
        "_MOST_PLUGGED_IN": ("10**6", "the_plug_in_estimate_takes_only_a_law_of_few_values")
    },
    "drift.known": {
        "_FEWEST_CELLS": ("0", "a_far_narrower_sample_and_a_circular_law"),
        "_ON_STEP, _OFF_STEP, _SMALL_GAP": (
            "2, 0, 0.25",
            "a_sample_of_the_law_is_no_change_even_if_rounded",
        ),
    },
    "drift.profiles": {"_NEARLY_UNIQUE": ("0", "a_key_with_a_gap_still_shows_duplicate_rows")},
    "drift.screening": {
        "_FEWEST_NEIGHBOURS": ("0", "a_name_alone_skips_no_measure"),
        "_SPACES_IN_A_PHRASE, _SPACES_IN_A_SENTENCE": (
            "99, 99",
            "a_word_that_became_common_is_the_region",
        ),
        "_EPOCH_SECONDS": ("(0, 0)", "a_broken_column_is_the_first_finding"),
        "_FEWEST_VALUES": ("2", "a_dozen_distinct_labels_are_no_identifiers"),
        "_NEARLY_ALL": ("0.999", "labels_that_are_nearly_all_distinct_are_identifiers"),
        "_LONGEST_SPAN": ("10", "sorted_amounts_in_the_billions_are_no_times"),
    },
    "inference.effective": {"_NEW_ATOM_G": ("-1", "repeated_rows_raise_no_false_alarms")},
    "monitoring.cycles": {
        "_CERTAIN": ("2", "a_closed_shop_is_no_return_to_the_reference"),
        "_USUAL_GAPS": ("0", "what_is_usual_at_night_alarms_at_noon"),
    },
    "monitoring.detector": {
        "_TAIL_VALUES": ("3", "each_further_change_alarms_once"),
        "_CEILING": ("np.float32(1e9)", "a_slow_return_is_seen_however_long_the_change_was"),
        "_SETTLING_ROWS": ("0", "a_series_that_jumps_in_scale_seldom_alarms_twice"),
    },
    "monitoring.priming": {
        "_FURTHER_RARITY, _FURTHER_ROWS": ("1, 0", "delays_and_one_alarm_for_one_change")
    },
    "monitoring.waves": {
        "_LONGER_SPANS": ("(1,)", "a_small_further_rise_on_a_cycle_is_not_put_down_to_the_first")
    },
    "ratios.crossfit": {
        "_FEATURES_FOR_NEIGHBOURS": ("(10,)", "a_thin_pair_given_another_column_is_a_lower_bound"),
        "_SHARE_OF_LOG_ROWS": ("1e9", "much_information_on_few_rows_is_a_lower_bound"),
    },
    "ratios.features": {
        "_MUCH_POOLED": ("2", "a_change_that_pooled_labels_hide_is_a_lower_bound"),
        "_MAX_ATOMS": ("0", "an_atom_that_grows_shows_in_a_joint_result"),
    },
    "ratios.folds": {"_ALIKE": ("2", "the_level_holds")},
    "ratios.settling": {
        "_SPARSE_IF_ROUNDED": ("0.25", "rounded_readings_are_no_repeated_rows"),
        "_EVEN": ("2", "rounded_readings_are_no_repeated_rows"),
        "_SPARSE": ("0", "copied_rows_of_unrounded_numbers_show_no_information"),
    },
}
